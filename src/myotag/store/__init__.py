"""What users keep: the stored formats, their migrations, and the folder that holds them."""
