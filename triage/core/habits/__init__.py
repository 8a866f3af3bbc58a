"""What an agent nearly always does in production, offered as house rules. No model is asked."""
