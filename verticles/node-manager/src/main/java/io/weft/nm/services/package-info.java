/** Node services: their hosting, and the one that is built in. */
@NullMarked
package io.weft.nm.services;

import org.jspecify.annotations.NullMarked;
