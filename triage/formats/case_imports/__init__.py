"""Cases from any file that a team may keep them in. `files.read_import` is the way in."""
