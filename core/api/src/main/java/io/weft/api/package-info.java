/**
 * The immutable values that users, masters and schedulers exchange with a cluster. This package is
 * public API.
 *
 * <p>Begin with {@link io.weft.api.AppSpec}, which is what a user submits. The app's master
 * requests containers with an {@link io.weft.api.Ask}, and each {@link io.weft.api.Container} that
 * it is granted runs a {@link io.weft.api.Launch}.
 */
@NullMarked
package io.weft.api;

import org.jspecify.annotations.NullMarked;
