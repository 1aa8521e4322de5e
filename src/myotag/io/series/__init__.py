"""From the single images of an examination, in any format, to its tagged cines and their study."""
