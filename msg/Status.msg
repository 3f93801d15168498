bool ready       # the model is loaded and frames are being read
string message
string provider
string store
string ai_model  # empty if the AI is off
