"""Who is in each segment: profiles, names, rules and maps."""
