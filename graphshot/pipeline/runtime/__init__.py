"""Running a backbone on a device."""
