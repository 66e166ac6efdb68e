@NullMarked
package io.weft.nm.store;

import org.jspecify.annotations.NullMarked;
