"""How much work one event may take, and what each piece of work costs."""
