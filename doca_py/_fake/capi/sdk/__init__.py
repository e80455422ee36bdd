"""The stand-in SDK: headers, one library, pkg-config files and dpacc."""
