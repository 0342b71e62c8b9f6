image: sandbox/postgres:17
password: ""
