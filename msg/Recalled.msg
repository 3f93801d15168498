string id
string kind      # static, dynamic, concept or episode
string key
string title
string content
float64 score
bool verified
string status
string tier      # CANDIDATE, WORKING, FACT or CHALLENGED
string source
float64 confidence
builtin_interfaces/Time time  # when it was recorded, or last seen
