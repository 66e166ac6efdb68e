/**
 * Who a caller is, and what they may do. {@link io.weft.rm.access.Tokens} issues and verifies
 * tokens. Every access rule is in {@link io.weft.rm.access.AccessPolicy}, so a new rule goes there.
 */
@NullMarked
package io.weft.rm.access;

import org.jspecify.annotations.NullMarked;
