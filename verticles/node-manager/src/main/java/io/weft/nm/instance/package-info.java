/** Looks after the containers that serve: their ports, checks, leases and links. */
@NullMarked
package io.weft.nm.instance;

import org.jspecify.annotations.NullMarked;
