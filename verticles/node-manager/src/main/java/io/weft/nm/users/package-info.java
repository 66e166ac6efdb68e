/**
 * The Unix users that containers run as, and the files that pass between them and the node. All
 * calls block.
 */
@NullMarked
package io.weft.nm.users;

import org.jspecify.annotations.NullMarked;
