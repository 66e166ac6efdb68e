/** Containers' logs, from their first byte until the ResourceManagers have them. */
@NullMarked
package io.weft.nm.logs;

import org.jspecify.annotations.NullMarked;
