"""Any frame of a tracked plate with any face, at once; and a copy of a result that browsers play."""
