# The only reader of --claim.
package lib.internal.owners.claims

import data.lib.settings

# The user says that the resource is this cluster's, and that nobody else needs it.
has(id) := id in settings.claims

given if count(settings.claims) > 0
