/**
 * The values that users, masters and schedulers exchange with a cluster. This package is public.
 */
@NullMarked
package io.weft.api;

import org.jspecify.annotations.NullMarked;
