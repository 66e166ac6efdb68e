/**
 * Authentication and auditing: the checks that a request passes before its route. Begin with {@link
 * io.weft.web.auth.AuthHandler}, which finds out who calls. What that caller may do is not decided
 * here, but by {@code AccessPolicy} in the ResourceManager.
 */
@NullMarked
package io.weft.web.auth;

import org.jspecify.annotations.NullMarked;
