/** How the ResourceManager's parts reach the engine and the journal from their own threads. */
@NullMarked
package io.weft.rm.state;

import org.jspecify.annotations.NullMarked;
