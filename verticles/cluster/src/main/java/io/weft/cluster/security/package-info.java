@NullMarked
package io.weft.cluster.security;

import org.jspecify.annotations.NullMarked;
