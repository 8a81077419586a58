"""Find words: DCA_EAST, and AdvancedEAST as its baseline."""
