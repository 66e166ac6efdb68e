/** The NodeManager: the verticle that runs one host's containers for the ResourceManager. */
@NullMarked
package io.weft.nm;

import org.jspecify.annotations.NullMarked;
