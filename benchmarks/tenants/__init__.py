"""How long a quiet tenant waits for its verdicts while another floods the same server."""
