"""The job behind `hide`: a swap, with a blur wherever a face might still show."""
