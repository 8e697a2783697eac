"""Small trees and short rule lists, fitted to what a forest has learned."""
