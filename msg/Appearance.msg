# An object's look in words, measured inside its mask.
string shape
string colour
string texture
float64 aspect        # width over height
float64[<=2] size_m   # width and height; empty without depth
