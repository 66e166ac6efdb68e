/**
 * The Unix users that containers run as, and the files that pass between those users and the node.
 * All calls block, except those of {@link io.weft.nm.users.AccountCache}. Begin with {@link
 * io.weft.nm.users.Accounts}.
 */
@NullMarked
package io.weft.nm.users;

import org.jspecify.annotations.NullMarked;
