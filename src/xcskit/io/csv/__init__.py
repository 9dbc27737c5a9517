"""Reading delimited text: tokenizing it, inferring its layout, and streaming its rows."""
