"""The default learner: small trees and short rule lists, fitted to a boosted teacher."""
