# One stretch for which an object was seen in one place. Times are on the wall clock.
string id
string place     # the name of its region, or else its frame
string frame_id
bool has_position
geometry_msgs/Point position_m
builtin_interfaces/Time since
builtin_interfaces/Time until
string[] near
bool gone        # its place was then seen empty
bool verified    # false: an AI named it
string previous  # the id of the episode before
