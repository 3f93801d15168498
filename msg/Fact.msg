# A static or verified dynamic fact whose key or title is the object's name.
string id
string layer
string key
string title
string content
