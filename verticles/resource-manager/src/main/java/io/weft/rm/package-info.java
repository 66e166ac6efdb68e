/**
 * The ResourceManager: the verticle that connects the engine to the journal, the nodes and the API.
 */
@NullMarked
package io.weft.rm;

import org.jspecify.annotations.NullMarked;
