"""What the demo's project, accounts and agents are called. Data folders that older demos made use these too."""

SLUG = "demo"
PM, ADMIN, REVIEWER = "demo-pm", "demo-engineer-a", "demo-engineer-b"
FAULTY, FIXED = "Scripted support", "Scripted support, fixed"
ASKS = "Scripted support, asks first"
#: The note on the flag of a session from which the guide starts.
LATE_REFUND_NOTE = "Finance: refunded outside the 30-day window."
