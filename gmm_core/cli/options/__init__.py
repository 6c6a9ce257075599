"""The options, by subject. Each becomes the library's keyword of the same name, unless it was not given."""
