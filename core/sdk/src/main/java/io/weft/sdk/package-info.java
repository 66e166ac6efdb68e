/** What an ApplicationMaster is written on. This package is public. */
@NullMarked
package io.weft.sdk;

import org.jspecify.annotations.NullMarked;
