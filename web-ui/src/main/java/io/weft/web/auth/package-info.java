@NullMarked
package io.weft.web.auth;

import org.jspecify.annotations.NullMarked;
