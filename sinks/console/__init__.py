"""What each page of the console shows, read from one tenant's rows. `app/console` serves it."""
