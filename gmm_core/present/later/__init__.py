"""A later file beside the fitted one."""
