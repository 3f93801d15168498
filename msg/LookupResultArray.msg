std_msgs/Header header  # of the image
LookupResult[] results
