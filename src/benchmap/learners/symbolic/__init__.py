"""Learners whose models can be read: C4.5 trees and RIPPER rules."""
