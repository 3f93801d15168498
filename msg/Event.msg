# Something that happened to a named object, or a reminder that fell due.
builtin_interfaces/Time stamp  # when it was seen, on the wall clock
string kind      # appeared, moved, gone, out_of_view or reminder
string id        # of the concept or the fact
string name
bool verified
string text      # a reminder's
string place     # the name of its region, or else its frame
string frame_id
bool has_position
geometry_msgs/Point position_m
uint32 track_id
