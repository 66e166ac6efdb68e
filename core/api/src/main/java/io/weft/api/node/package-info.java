/** What a node service implements, and what it is given. It needs nothing but the JDK. */
@NullMarked
package io.weft.api.node;

import org.jspecify.annotations.NullMarked;
