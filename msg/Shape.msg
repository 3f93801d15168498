# An object as a search last saw it, for grasping. With no depth it has only the mask.
std_msgs/Header header            # that frame's stamp; the frame of the pose and the points
sensor_msgs/RegionOfInterest box  # where the mask is in that image
sensor_msgs/Image mask            # mono8, 255 on the object
sensor_msgs/PointCloud2 points    # its visible surface, about 20,000 points at most
geometry_msgs/Pose pose           # of the oriented box round those points
geometry_msgs/Vector3 size        # of that box, along its own axes
