/**
 * Makes the engine's entries durable on a majority of the ResourceManagers, and says which of them
 * may decide. Its thread, clock, disk and network are all handed in.
 */
@NullMarked
package io.weft.journal;

import org.jspecify.annotations.NullMarked;
