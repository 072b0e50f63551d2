# The former place of lib.internal.teardown.
package lib.teardown

import data.lib.internal.teardown as moved

network := moved.network

routers := moved.routers

routes := moved.routes
