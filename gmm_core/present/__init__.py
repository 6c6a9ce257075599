"""Charts and reports: small frames in, pictures out."""
