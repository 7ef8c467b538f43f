"""The skill of the fake that counts and adds up invoices."""
