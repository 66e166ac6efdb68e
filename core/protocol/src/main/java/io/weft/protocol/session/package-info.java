/** What a NodeManager and the ResourceManager say to each other, and how none of it gets lost. */
@NullMarked
package io.weft.protocol.session;

import org.jspecify.annotations.NullMarked;
