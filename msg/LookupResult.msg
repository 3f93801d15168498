# The chain's answer. An unknown thing has no name, and the layer "none".
string query
string layer     # static, dynamic, conceptual, ai or none
string id
string name
string content
float64 confidence
bool verified    # false: an AI said so, and nobody has checked
string match     # for text: exact, word or substring
Fact[] facts
Step[] steps
Scores scores
string[] matching
string[] conflicting
string runner_up
float64 runner_up_score

# For a camera object:
sensor_msgs/RegionOfInterest box
uint32 track_id
string state                          # tentative, confirmed or coasting
builtin_interfaces/Time confirmed_at  # the stamp of the last frame in which a search found it
Appearance appearance
bool has_position
geometry_msgs/PointStamped position_m
