"""Rule-based text matching: finding expected answers, rejections and error flags as spans of a response."""
